/* The statements of the handler, which can use `regs`. ./dev bench --raw fills them in. */
