#[inline(never)]
fn descend(depth: u64) -> u64 {
    let mut local = 0;
    unsafe { std::ptr::write_volatile(&mut local, depth) };
    if depth == u64::MAX {
        return 0;
    }
    descend(depth + 1) + unsafe { std::ptr::read_volatile(&local) }
}

fn main() {
    println!("{}", descend(0));
}
