# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs at the edges of what the C generator does: by name, (text, options, what is printed)."""

MANY = range(20)

CORNERS: dict[str, tuple[str, tuple[str, ...], str]] = {
    # The first two loops are paid for in advance. Only the budget stops the third.
    "counted loops": ("""
        global low = -3, high = 40, top = 9223372036854775807, turns
        probe begin {
            n = high; for (i = low; i < n; i++) x = x * 31 + i
            for (j = low; j <= n; j++) y += j
            println(i, " ", j, " ", y, " ", x != 0)
            while (1) { turns++; for (k = 0; k < 7; k++) x ^= k; high = x }
        }
        probe error {
            println(turns)
            n = top; for (i = n - 2; i <= n; i++) x += i
            println(x)
        }""", ("-DMAXACTION_INTERRUPTIBLE=200",),
        r"^40 41 814 1\n17\nERROR: MAXACTION exceeded[^$]*ERROR: MAXACTION exceeded"),
    "a loop longer than a slice of the budget": ("""
        global n = 5000
        probe oneshot { m = n; for (i = 0; i < m; i++) x += i; println(x) }""",
                                                 (), r"^12497500\n$"),
    "errors below the compiled depth": ("""
        function down(n) { if (n == 0) return 1 / n; return down(n - 1) + 1 }
        function guarded(n) { try { return n ? guarded(n - 1) + 1 : down(3) } catch { return 100 } }
        probe begin {
            for (depth = 0; depth < 7; depth++) printf("%d ", guarded(depth))
            try { println(down(50)) } catch (message) { println(message) }
            println(down(8))
        }""", (), r"^100 101 102 103 104 105 106 MAXNESTING exceeded\nERROR: division by 0 .*:2:"),
    "more registers than variables": (f"""
        global one = 1, a
        probe oneshot {{
            {" ".join(f"v{i} = one << {i}" for i in MANY)}
            try {{ v0 = 5 / (one - 1) }} catch {{ a[v0, "k", v19] = v18 }}
            printf("{"%d " * len(MANY)}%d", {", ".join(f"v{i}" for i in MANY)}, a[1, "k", 524288])
        }}""", (), f"^{' '.join(str(1 << i) for i in MANY)} 262144$"),
    "a function too long to inline": (f"""
        global a, s
        probe oneshot {{
            {" ".join(f'a[{i % 7}] += {i} * pid() / pid(); s = sprint({i})' for i in range(100))}
            foreach (k+ in a) printf("%d ", a[k]); print(s)
        }}""", (), r"^735 750 665 679 693 707 721 99$"),
    "text that looks like C": (r"""
        global a
        probe oneshot { a["*/ #error ??/\n\\"] = 1; foreach (k in a) printf("/* %s */\"", k) }""",
                               (), r'^/\* \*/ #error \?\?/\n\\ \*/"$'),
}
