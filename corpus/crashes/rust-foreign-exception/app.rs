extern "C" {
    fn load_table();
}

fn main() {
    unsafe { load_table() }
}
