# print the same five integers as 8 bytes each
probe TEST { n = tid(); printf("%8b%8b%8b%8b%8b", n, n + 10, n + 200, n + 3000, n + 40000) }
