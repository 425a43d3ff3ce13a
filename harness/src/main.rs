//! The `trendagg` program.

#[cfg(all(feature = "jemalloc", not(feature = "dhat")))]
#[global_allocator]
static ALLOCATOR: trendagg::Metered<tikv_jemallocator::Jemalloc> =
    trendagg::Metered(tikv_jemallocator::Jemalloc);

#[cfg(feature = "dhat")]
#[global_allocator]
static ALLOCATOR: dhat::Alloc = dhat::Alloc;

fn main() -> std::process::ExitCode {
    #[cfg(feature = "dhat")]
    let _profile = dhat::Profiler::new_heap();
    trendagg::main(&trendagg::engine::Registry::default())
}
