// SPDX-License-Identifier: GPL-2.0-or-later
// A panic passes some of its functions, and is caught.
#[inline(never)]
fn risky(n: usize) -> usize {
    assert!(n % 2 == 0);
    n
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let first = std::env::args().count();
    let caught = (first..first + 4).filter(|&n| std::panic::catch_unwind(|| risky(n)).is_err());
    println!("{}", caught.count());
    std::process::exit(3);
}
