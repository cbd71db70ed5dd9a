//! Columns of small numbers, packed close to their information content.
//!
//! A link has to carry every run's verdict on every item. Runs mostly agree on which items are hard, and tags repeat
//! from run to run; a general compressor sees neither. This is an adaptive binary range coder whose guess for each
//! value comes from the earlier columns of the same name. It is part of the stored formats, and must never change.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

/// Up to this many different values, each is coded under its context. With more, a flag first says "as guessed".
const SMALL_ALPHABET: u32 = 16;
/// The best guide is picked on this many rows.
const TRIAL_ROWS: usize = 20_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Symbols {
    /// One more than the largest value.
    alphabet: u32,
    guide: Guide,
    bytes: Vec<u8>,
}

/// What a value is guessed from.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Guide {
    Nothing,
    RowAbove,
    /// One more than any value so far, as when every value is new.
    Next,
    LastColumn,
    /// The last column, and the mean of all earlier ones.
    EarlierColumns,
}

/// The earlier columns of each name and length. Packing and unpacking go through the columns in one order.
#[derive(Default)]
pub struct History(HashMap<(String, usize), Earlier>);

#[derive(Default)]
struct Earlier {
    last: Vec<u32>,
    sums: Vec<u64>,
    count: u64,
}

impl History {
    pub fn pack(&mut self, name: &str, values: Vec<u32>) -> Symbols {
        let earlier = self.0.entry((name.to_owned(), values.len())).or_default();
        let alphabet = values.iter().max().map_or(1, |largest| largest + 1);
        let encode = |guide, values: &[u32]| {
            let mut encoder = Encoder::default();
            walk(&mut encoder, alphabet, guide, earlier, values.iter().copied());
            encoder.finish()
        };
        let guides = [Guide::Nothing, Guide::RowAbove, Guide::Next, Guide::LastColumn, Guide::EarlierColumns];
        let trial = &values[..values.len().min(TRIAL_ROWS)];
        let guide = guides.into_iter().min_by_key(|&guide| encode(guide, trial).len()).unwrap_or(Guide::Nothing);
        let bytes = encode(guide, &values);
        earlier.add(values);
        Symbols { alphabet, guide, bytes }
    }

    /// Any bytes give `rows` values below the alphabet's size.
    pub fn unpack(&mut self, name: &str, symbols: &Symbols, rows: usize) -> Vec<u32> {
        let earlier = self.0.entry((name.to_owned(), rows)).or_default();
        let mut decoder = Decoder::new(&symbols.bytes);
        let values = walk(&mut decoder, symbols.alphabet.max(1), symbols.guide, earlier, std::iter::repeat_n(0, rows));
        earlier.add(values.clone());
        values
    }
}

impl Earlier {
    fn add(&mut self, values: Vec<u32>) {
        self.sums.resize(values.len(), 0);
        self.sums.iter_mut().zip(&values).for_each(|(sum, &value)| *sum += u64::from(value));
        self.count += 1;
        self.last = values;
    }
}

/// Both directions take the same steps: an encoder writes the bit that it is given, a decoder returns the one it reads.
trait Coder {
    fn bit(&mut self, odds: &mut Odds, bit: bool) -> bool;
}

fn walk(
    coder: &mut impl Coder,
    alphabet: u32,
    guide: Guide,
    earlier: &Earlier,
    values: impl Iterator<Item = u32>,
) -> Vec<u32> {
    const CONTEXTS: usize = 16 * 16;
    const MODELLED_BITS: u32 = 12;
    let bits = u32::BITS - (alphabet - 1).leading_zeros();
    let small = alphabet <= SMALL_ALPHABET;
    let mut odds = vec![Odds::default(); if small { CONTEXTS << bits } else { 1 << bits.min(MODELLED_BITS) }];
    let (mut above, mut next) = (0, 0);
    let step = |(row, value): (usize, u32)| {
        let last = earlier.last.get(row).copied().unwrap_or(0);
        let (guess, level) = match guide {
            Guide::Nothing => (0, 0),
            Guide::RowAbove => (above, 0),
            Guide::Next => (next, 0),
            Guide::LastColumn => (last, 0),
            Guide::EarlierColumns => {
                let most = (earlier.count * u64::from(alphabet - 1)).max(1);
                (last, (earlier.sums.get(row).copied().unwrap_or(0) * 15 / most).min(15) as usize)
            }
        };
        // A tree's nodes start at 1, which leaves place 0 for the flag.
        let tree = if small { &mut odds[(level * 16 + guess.min(15) as usize) << bits..] } else { &mut odds[..] };
        above = if !small && coder.bit(&mut tree[0], value == guess) {
            guess
        } else {
            let node = (0..bits).rev().fold(1u64, |node, place| {
                let mut even = Odds::default();
                let odds = if node < 1 << MODELLED_BITS { &mut tree[node as usize] } else { &mut even };
                node << 1 | u64::from(coder.bit(odds, value >> place & 1 == 1))
            });
            (node - (1 << bits)) as u32
        }
        .min(alphabet - 1);
        next = next.max(above + 1);
        above
    };
    values.enumerate().map(step).collect()
}

/// The chance of a 1, in 65,536ths. It follows the counts at first, and then recent bits.
#[derive(Clone, Copy)]
struct Odds {
    one: u32,
    seen: u32,
}

impl Default for Odds {
    fn default() -> Self {
        Self { one: 1 << 15, seen: 0 }
    }
}

impl Odds {
    fn learn(&mut self, bit: bool) {
        self.seen = (self.seen + 1).min(500);
        self.one = if bit {
            self.one + (65_535 - self.one).div_ceil(self.seen + 1)
        } else {
            self.one - (self.one - 1).div_ceil(self.seen + 1)
        };
    }
}

/// The part of the number line that the bits so far leave open.
struct Span {
    low: u32,
    high: u32,
}

impl Default for Span {
    fn default() -> Self {
        Self { low: 0, high: u32::MAX }
    }
}

impl Span {
    fn middle(&self, odds: &Odds) -> u32 {
        self.low + ((u64::from(self.high - self.low) * u64::from(odds.one)) >> 16) as u32
    }

    /// Narrows to one side, and hands over each leading byte that is then settled.
    fn narrow(&mut self, odds: &mut Odds, bit: bool, mut settled: impl FnMut(u8)) {
        let middle = self.middle(odds);
        (self.low, self.high) = if bit { (self.low, middle) } else { (middle + 1, self.high) };
        odds.learn(bit);
        while (self.low ^ self.high) >> 24 == 0 {
            settled((self.high >> 24) as u8);
            (self.low, self.high) = (self.low << 8, self.high << 8 | 0xff);
        }
    }
}

#[derive(Default)]
struct Encoder {
    span: Span,
    bytes: Vec<u8>,
}

impl Coder for Encoder {
    fn bit(&mut self, odds: &mut Odds, bit: bool) -> bool {
        self.span.narrow(odds, bit, |byte| self.bytes.push(byte));
        bit
    }
}

impl Encoder {
    /// The decoder reads zeros past the end, so one byte inside the span is enough, and final zeros can go.
    fn finish(mut self) -> Vec<u8> {
        self.bytes.push(if self.span.low == 0 { 0 } else { (self.span.low >> 24) as u8 + 1 });
        while self.bytes.pop_if(|byte| *byte == 0).is_some() {}
        self.bytes
    }
}

struct Decoder<'a> {
    span: Span,
    point: u32,
    rest: std::slice::Iter<'a, u8>,
}

impl<'a> Decoder<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let mut rest = bytes.iter();
        let point = (0..4).fold(0, |point, _| point << 8 | u32::from(rest.next().copied().unwrap_or(0)));
        Self { span: Span::default(), point, rest }
    }
}

impl Coder for Decoder<'_> {
    fn bit(&mut self, odds: &mut Odds, _: bool) -> bool {
        let bit = self.point <= self.span.middle(odds);
        self.span
            .narrow(odds, bit, |_| self.point = self.point << 8 | u32::from(self.rest.next().copied().unwrap_or(0)));
        bit
    }
}

#[cfg(test)]
#[cfg(not(target_arch = "wasm32"))]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn columns_come_back_as_they_were(
            columns in prop::collection::vec((prop::sample::select(vec![1u32, 2, 5, 17, 9_000, u32::MAX]), prop::collection::vec(any::<u32>(), 60)), 1..5),
        ) {
            let (mut packing, mut unpacking) = (History::default(), History::default());
            for (alphabet, values) in columns {
                let values: Vec<u32> = values.iter().map(|value| value % alphabet).collect();
                prop_assert_eq!(unpacking.unpack("x", &packing.pack("x", values.clone()), values.len()), values);
            }
        }
    }

    #[test]
    fn a_column_costs_about_its_entropy_and_a_repeat_almost_nothing() {
        // One value in ten is 1, in no order: 0.469 bits each.
        let values: Vec<u32> = (0..20_000u32)
            .map(|row| u32::from(crate::files::json::fingerprint(&row.to_le_bytes()).is_multiple_of(10)))
            .collect();
        let mut history = History::default();
        assert!(history.pack("x", values.clone()).bytes.len() < 20_000 * 49 / 800);
        assert!(history.pack("x", values).bytes.len() < 16);
    }
}
