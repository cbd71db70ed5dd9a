/// Readers take and free buffers of megabytes, which the system's allocator hands back to the kernel each time.
#[cfg(not(target_arch = "wasm32"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[cfg(not(target_arch = "wasm32"))]
fn main() -> std::process::ExitCode {
    abreast::cli::main()
}

#[cfg(target_arch = "wasm32")]
fn main() {}
