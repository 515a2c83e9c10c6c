"""A page's forms: their fields, what each is for, and the request that sends them."""
