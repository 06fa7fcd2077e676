"""What users keep: stores, pictures, embedded keywords, label files and click logs."""
