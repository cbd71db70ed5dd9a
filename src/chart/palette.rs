//! The colour, dashes and marker of each ink.

use crate::report::text::Ink;

pub type Rgb = (u8, u8, u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    Light,
    Dark,
}

/// Light and dark. Okabe and Ito's colours without yellow and black, then four of Paul Tol's muted ones; the dark
/// side lightens those that would sink into the background.
const SERIES: [(u32, u32); 10] = [
    (0x0072b2, 0x3d9be0),
    (0xe69f00, 0xe69f00),
    (0x009e73, 0x1fb88d),
    (0xcc79a7, 0xd98ab7),
    (0x56b4e9, 0x9ad8f7),
    (0xd55e00, 0xee7433),
    (0x332288, 0x8f80ee),
    (0x999933, 0xc4c45a),
    (0x882255, 0xc4507f),
    (0x777777, 0xb0b0b0),
];

impl Theme {
    pub fn colour(self, ink: Ink) -> Rgb {
        self.pick(match ink {
            Ink::Plain => (0x1b2130, 0xe7eaf0),
            Ink::Muted => (0x5a6478, 0x9ba5b7),
            Ink::Good => (0x0a6f4b, 0x4fd0a0),
            Ink::Bad => (0xb3301a, 0xff917a),
            Ink::Warning => (0x875400, 0xe9b44c),
            Ink::Series(number) => SERIES[number as usize % SERIES.len()],
        })
    }

    /// For areas. The inks that are dark enough for text would look muddy in a wash.
    pub fn fill(self, ink: Ink) -> Rgb {
        match ink {
            Ink::Good => self.pick((0x0fa56f, 0x22b583)),
            Ink::Bad => self.pick((0xee5230, 0xf0603f)),
            Ink::Warning => self.pick((0xeba417, 0xe0a030)),
            Ink::Muted => self.pick((0x949db0, 0x737d91)),
            Ink::Plain | Ink::Series(_) => self.colour(ink),
        }
    }

    /// The background of a card, as in the style sheet.
    pub fn paper(self) -> Rgb {
        self.pick((0xffffff, 0x181c24))
    }

    pub fn grid(self) -> Rgb {
        self.pick((0xe9ecf1, 0x282e3a))
    }

    /// The colour of a heat map at `share` of its range: faint to strong, or orange through grey to blue.
    pub fn heat(self, share: f64, judged: bool) -> Rgb {
        let stops = if judged {
            [(0xc8500a, 0xee7433), (0xe9e6e1, 0x3a3f4a), (0x3f8fc5, 0x3d8bc9)]
        } else {
            [(0xe6effa, 0x232f45), (0x5ba3d4, 0x2f79b8), (0x0b2f66, 0xcfeaff)]
        };
        let along = share.clamp(0.0, 1.0) * 2.0;
        let first = usize::from(along > 1.0);
        let (from, to) = (self.pick(stops[first]), self.pick(stops[first + 1]));
        let mix = |a: u8, b: u8| (f64::from(a) + (f64::from(b) - f64::from(a)) * (along - first as f64)).round() as u8;
        (mix(from.0, to.0), mix(from.1, to.1), mix(from.2, to.2))
    }

    fn pick(self, (light, dark): (u32, u32)) -> Rgb {
        let [_, red, green, blue] = if self == Self::Light { light } else { dark }.to_be_bytes();
        (red, green, blue)
    }
}

/// Tells apart the series that share a colour, once the colours have run out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Marker {
    Circle,
    Square,
    Diamond,
    Up,
    Down,
}

impl Marker {
    pub fn of(ink: Ink) -> Self {
        let round = if let Ink::Series(number) = ink { number as usize / SERIES.len() } else { 0 };
        [Self::Circle, Self::Square, Self::Diamond, Self::Up, Self::Down][round % 5]
    }

    /// Lengths of stroke and gap in turn; none for a solid line.
    pub fn dashes(self) -> &'static [f64] {
        match self {
            Self::Circle => &[],
            Self::Square => &[9.0, 3.0],
            Self::Diamond => &[2.0, 3.0],
            Self::Up => &[8.0, 3.0, 2.0, 3.0],
            Self::Down => &[4.0, 7.0],
        }
    }

    /// The outline around a centre, for a radius of one; none for the circle.
    pub(super) fn corners(self) -> &'static [(f64, f64)] {
        match self {
            Self::Circle => &[],
            Self::Square => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            Self::Diamond => &[(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)],
            Self::Up => &[(0.0, -1.3), (1.25, 1.0), (-1.25, 1.0)],
            Self::Down => &[(0.0, 1.3), (1.25, -1.0), (-1.25, -1.0)],
        }
    }
}
