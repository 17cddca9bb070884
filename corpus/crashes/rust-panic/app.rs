// Panics or aborts in the way that the first argument names.

struct Guard(usize);

impl Drop for Guard {
    fn drop(&mut self) {
        panic!("rollback of {} rows failed", self.0);
    }
}

struct AbortOnDrop;

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        std::process::abort();
    }
}

#[inline(never)]
fn run_job(index: usize) {
    let guard = AbortOnDrop;
    println!("{}", lookup(index));
    std::mem::forget(guard);
}

#[inline(never)]
fn lookup(index: usize) -> i32 {
    vec![1, 2, 3][index]
}

#[inline(never)]
fn commit(rows: usize) {
    let _guard = Guard(rows);
    panic!("commit of {} rows failed", rows);
}

#[inline(never)]
extern "C" fn on_event(id: usize) {
    panic!("event {} is unknown", id);
}

#[inline(never)]
fn descend(depth: usize) -> usize {
    if unsafe { std::ptr::read_volatile(&depth) } == usize::MAX {
        return 0;
    }
    descend(depth + 1) ^ unsafe { std::ptr::read_volatile(&depth) }
}

fn main() {
    let mode = std::env::args().nth(1).unwrap_or_default();
    let five = std::env::args().count() + 3;
    match mode.as_str() {
        "index" => println!("{}", lookup(five)),
        "literal" => panic!("the queue is closed"),
        "thread" => drop(std::thread::spawn(move || lookup(five)).join()),
        "double" => commit(five),
        "guard" => run_job(five),
        "resume" => std::panic::resume_unwind(Box::new(five)),
        "extern" => on_event(five),
        "memory" => println!("{:?}", Vec::<u8>::with_capacity(five << 56).as_ptr()),
        "overflow" => println!("{}", descend(five)),
        _ => {
            drop(std::panic::catch_unwind(|| panic!("this one is caught")));
            std::process::abort()
        }
    }
}
