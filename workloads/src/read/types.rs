//! Event types as ids. Letter case is ignored, and a spelling that was met before costs one comparison.

use std::ops::Range;

use foldhash::HashMap;
use trendagg_core::{Layout, TypeId, fold_name};

/// How many spellings are remembered: a column of unique names must not fill the memory.
const MOST_SPELLINGS: usize = 4096;
const LONGEST_SPELLING: usize = 256;
const MOST_LISTED: usize = 50;
const SLOT_BITS: u32 = 10;

/// A name of up to fifteen bytes and its length in one number, which is never all ones.
type Packed = (u64, u64);

/// The ids of a layout's types, and what has been seen of them.
pub(super) struct TypeTable {
    names: Vec<String>,
    ids: HashMap<String, TypeId>,
    occurred: Vec<bool>,
    seen: Vec<String>,
    spellings: HashMap<Box<str>, TypeId>,
    slots: Box<[(Packed, TypeId); 1 << SLOT_BITS]>,
}

impl TypeTable {
    pub fn new(layout: &Layout) -> Self {
        Self {
            names: layout.types.clone(),
            ids: layout.types.iter().map(|name| fold_name(name)).zip(0..).collect(),
            occurred: vec![false; layout.types.len() + 1],
            seen: Vec::new(),
            spellings: HashMap::default(),
            slots: Box::new([((u64::MAX, u64::MAX), 0); 1 << SLOT_BITS]),
        }
    }

    /// The id of the type that this part of the text names.
    #[inline]
    pub fn id_in(&mut self, text: &str, cell: Range<usize>) -> TypeId {
        let Some(packed) = pack(text.as_bytes(), cell.clone()) else { return self.id(&text[cell]) };
        let slot = (packed.0 ^ packed.1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS);
        if self.slots[slot as usize].0 != packed {
            self.slots[slot as usize] = (packed, self.id(&text[cell]));
        }
        self.slots[slot as usize].1
    }

    /// The id of the type with this name.
    #[inline(never)]
    pub fn id(&mut self, spelling: &str) -> TypeId {
        if let Some(&id) = self.spellings.get(spelling) {
            return id;
        }
        let name = spelling.trim();
        let id = self.ids.get(&fold_name(name)).copied().unwrap_or(self.names.len() as TypeId);
        self.occurred[id as usize] = true;
        if self.spellings.len() < MOST_SPELLINGS && spelling.len() <= LONGEST_SPELLING {
            self.spellings.insert(spelling.into(), id);
            let listed = |seen: &String| fold_name(seen) == fold_name(name);
            if self.seen.len() < MOST_LISTED && !name.is_empty() && !self.seen.iter().any(listed) {
                self.seen.push(name.into());
            }
        }
        id
    }

    /// The first few types that events had, as first spelled.
    pub fn seen(&self) -> Vec<String> {
        self.seen.clone()
    }

    /// The layout's types that no event had.
    pub fn missing(&self) -> Vec<String> {
        self.names
            .iter()
            .zip(&self.occurred)
            .filter(|(_, seen)| !**seen)
            .map(|(name, _)| name.clone())
            .collect()
    }
}

#[inline]
fn pack(text: &[u8], cell: Range<usize>) -> Option<Packed> {
    const MASKS: [u128; 16] = {
        let (mut masks, mut len) = ([0; 16], 0);
        while len < 16 {
            masks[len] = (1 << (8 * len)) - 1;
            len += 1;
        }
        masks
    };
    let len = cell.end - cell.start;
    let bytes =
        u128::from_le_bytes(text.get(cell.start..cell.start + 16)?.try_into().ok()?) & MASKS.get(len)?;
    Some((bytes as u64, (bytes >> 64) as u64 | (len as u64) << 56))
}
