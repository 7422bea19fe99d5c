# print the same 100 characters one by one
probe TEST { for (i = 0; i < 99; i++) print_char(48 + i % 10); print_char(10) }
