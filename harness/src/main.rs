//! The `trendagg` program.

#[cfg(feature = "jemalloc")]
#[global_allocator]
static ALLOCATOR: trendagg::Metered<tikv_jemallocator::Jemalloc> =
    trendagg::Metered(tikv_jemallocator::Jemalloc);

fn main() -> std::process::ExitCode {
    trendagg::main(&trendagg::engine::Registry::default())
}
