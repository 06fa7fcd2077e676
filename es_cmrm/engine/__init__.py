"""Elasticsearch and OpenSearch: clients, the embedded node, documents and queries."""
