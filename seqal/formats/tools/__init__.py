"""The files of annotation tools and of other libraries."""
