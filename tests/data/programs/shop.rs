// SPDX-License-Identifier: GPL-2.0-or-later
use std::fmt;

// Hides a value from the optimizer.
fn opaque<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

pub struct Cart {
    count: u32,
}

#[derive(Clone, Copy)]
pub struct Point {
    x: i16,
    y: i16,
    z: i32,
}

#[inline(never)]
fn price(a: i32, b: i64) -> i64 {
    a as i64 + b
}

#[inline(never)]
fn label(name: &str, flag: bool, point: Point, rate: f64, limit: Option<u32>, bytes: Vec<u8>,
         last: i16) -> Result<i64, String> {
    let sum = name.len() as i64 + flag as i64 + (point.x + point.y) as i64 + point.z as i64;
    Ok(sum + rate as i64 + limit.unwrap() as i64 + bytes.len() as i64 + last as i64)
}

impl Cart {
    #[inline(never)]
    fn add(&mut self, more: u32) {
        self.count += more;
    }
}

impl fmt::Display for Cart {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.count)
    }
}

#[inline(never)]
fn twice<T: std::ops::Add<Output = T> + Copy>(value: T) -> T {
    value + value
}

fn main() {
    let mut cart = Cart { count: opaque(1) };
    cart.add(opaque(3));
    let point = opaque(Point { x: 4, y: -5, z: 6 });
    let mut sum = opaque(price(opaque(-1), opaque(2)));
    sum += opaque(twice(opaque(4i64)));
    sum += opaque(twice(opaque(5u8))) as i64;
    let more = label(opaque("abc"), opaque(true), point, opaque(1.5), opaque(Some(7)),
                     vec![1; opaque(2)], opaque(-9));
    if sum + more.unwrap() != opaque(29) {
        println!("{}", cart);
    }
}
