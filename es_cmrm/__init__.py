"""Make untagged photos searchable in Elasticsearch and OpenSearch."""
