"""What people have said of a store, from every source."""
