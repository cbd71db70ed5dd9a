//! Walks a JSON document that is too large to hold, one member at a time.

use std::io::Read;

use super::json::Json;
use super::json_extent::value_length;
use super::lines::Window;
use super::{Damage, Result, Source};

pub struct JsonStream<'a>(Window<Box<dyn Read + 'a>>);

impl<'a> JsonStream<'a> {
    pub fn new(source: &Source<'a>) -> Result<Self> {
        Ok(Self(Window::new(source.text_from(0)?, 0, source.file.size)))
    }

    /// Steps into the list (`b'['`) or object (`b'{'`) that comes next. False if something else does.
    pub fn enter(&mut self, bracket: u8) -> Result<bool> {
        let found = self.peek()? == bracket;
        self.0.consume(usize::from(found));
        Ok(found)
    }

    /// Whether the list or object that was entered has another member. If not, it is left.
    pub fn has_member(&mut self) -> Result<bool> {
        let next = self.peek()?;
        self.0.consume(usize::from(matches!(next, b',' | b']' | b'}')));
        Ok(!matches!(next, b']' | b'}'))
    }

    /// The next value, with its offset in the text.
    pub fn value(&mut self) -> Result<(u64, Json<'_>)> {
        self.peek()?;
        loop {
            match value_length(self.0.unread()) {
                Some(0) => return Err(Damage(format!("It is not valid JSON near byte {}.", self.0.offset()))),
                Some(length) => return Ok((self.0.offset(), Json::unchecked(self.0.consume(length)))),
                None => self.refill()?,
            }
        }
    }

    /// The name of the next field of the object that was entered, whose value comes next. `None` leaves the object.
    pub fn next_field(&mut self) -> Result<Option<String>> {
        if !self.has_member()? {
            return Ok(None);
        }
        let (offset, name) = self.value()?;
        match (name.string(), self.enter(b':')?) {
            (Some(name), true) => Ok(Some(name)),
            _ => Err(Damage(format!("It is not valid JSON near byte {offset}."))),
        }
    }

    /// Calls `each` with the offset and the value of every member of the list that comes next. Skips anything else.
    pub fn for_each_item(&mut self, mut each: impl FnMut(u64, Json)) -> Result<()> {
        if !self.enter(b'[')? {
            return self.value().map(drop);
        }
        while self.has_member()? {
            self.value().map(|(offset, item)| each(offset, item))?;
        }
        Ok(())
    }

    /// Passes over the next value. Of a list, or of the lists in an object, one member is held at a time.
    pub fn skip(&mut self) -> Result<()> {
        if !self.enter(b'{')? {
            return self.for_each_item(|_, _| {});
        }
        while self.next_field()?.is_some() {
            self.for_each_item(|_, _| {})?;
        }
        Ok(())
    }

    /// The first byte of what comes next.
    pub fn peek(&mut self) -> Result<u8> {
        loop {
            let unread = self.0.unread();
            let rest = unread.trim_ascii_start();
            let (next, blank) = (rest.first().copied(), unread.len() - rest.len());
            self.0.consume(blank);
            match next {
                Some(byte) => return Ok(byte),
                None => self.refill()?,
            }
        }
    }

    fn refill(&mut self) -> Result<()> {
        if self.0.refill()? { Ok(()) } else { Err(Damage::new("It is cut short. Copy it again from its source.")) }
    }
}
