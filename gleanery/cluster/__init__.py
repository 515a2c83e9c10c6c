"""`run` on a cluster: the coordinator holds each source, and a worker leads its crawl."""
