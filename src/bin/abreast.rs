#[cfg(not(target_arch = "wasm32"))]
fn main() -> std::process::ExitCode {
    abreast::cli::main()
}

#[cfg(target_arch = "wasm32")]
fn main() {}
