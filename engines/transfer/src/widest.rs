//! Inner loops compiled for each width of SIMD register, and chosen at run time.

/// Defines a method that runs the widest copy of the module's `#[inline(always)]` function of the same name.
macro_rules! widest {
    ($name:ident($($argument:ident: $kind:ty),*)) => {
        #[inline(always)]
        fn $name($($argument: $kind),*) {
            #[cfg(target_arch = "x86_64")]
            {
                #[target_feature(enable = "avx512f,avx512dq")]
                fn avx512($($argument: $kind),*) {
                    $name($($argument),*);
                }
                #[target_feature(enable = "avx2")]
                fn avx2($($argument: $kind),*) {
                    $name($($argument),*);
                }
                // AVX-512 DQ implies AVX-512 F.
                if is_x86_feature_detected!("avx512dq") {
                    // SAFETY: the processor has the features that this copy is compiled for.
                    return unsafe { avx512($($argument),*) };
                } else if is_x86_feature_detected!("avx2") {
                    // SAFETY: likewise.
                    return unsafe { avx2($($argument),*) };
                }
            }
            $name($($argument),*);
        }
    };
}

pub(crate) use widest;
