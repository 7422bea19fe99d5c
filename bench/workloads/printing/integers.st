# print five integers as text
probe TEST { n = tid(); printf("%d %d %d %d %d\n", n, n + 10, n + 200, n + 3000, n + 40000) }
