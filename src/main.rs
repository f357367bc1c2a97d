/// Planning is mostly small allocations, which took a third of the time with glibc's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // By default freed pages are kept for a second, which adds a fifteenth to a run's peak memory.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    tsk8s::run()
}
