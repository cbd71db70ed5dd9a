//! Splits a screen into parts that redraw only when they change, and so keep their focus, scroll and state.

use std::collections::HashMap;

use leptos::prelude::*;

use crate::web::pace;

pub trait Data: Clone + PartialEq + Send + Sync + 'static {}

impl<T: Clone + PartialEq + Send + Sync + 'static> Data for T {}

pub fn part<A: Data, B: Data>(whole: Memo<A>, pick: impl Fn(&A) -> B + Send + Sync + 'static) -> Memo<B> {
    Memo::new(move |_| whole.with(&pick))
}

/// Like `part`, for a part that may be gone while its view is being removed. It then keeps its last value.
pub fn lasting<A: Send + Sync + 'static, B: Data>(
    whole: Memo<A>,
    first: B,
    pick: impl Fn(&A) -> Option<B> + Send + Sync + 'static,
) -> Memo<B> {
    Memo::new(move |last: Option<&B>| whole.with(&pick).unwrap_or_else(|| last.unwrap_or(&first).clone()))
}

/// Draws each item once, and then feeds it the changes, both in turns. The n-th item of a kind succeeds the n-th of
/// that kind, so a warning that comes or goes disturbs nothing around it.
pub fn keyed<T: Data>(items: Memo<Vec<T>>, kind: fn(&T) -> String, draw: fn(Memo<T>) -> AnyView) -> AnyView {
    let keys = part(items, move |items| {
        let mut counts = HashMap::<String, usize>::new();
        let mut key = |item| {
            let kind = kind(item);
            let count = counts.entry(kind.clone()).or_default();
            *count += 1;
            format!("{kind} {count}")
        };
        items.iter().map(&mut key).collect::<Vec<_>>()
    });
    let entries = Memo::new_with_compare(
        move |_| keys.get().into_iter().zip(items.get()).collect::<HashMap<_, _>>(),
        |_, _| true,
    );
    let child = move |key: String| {
        pace::in_turn(move || {
            let (first, key) = (entries.try_read_untracked()?.get(&key).cloned()?, key.clone());
            Some(draw(lasting(entries, first, move |entries| {
                entries.get(&key).filter(|_| !pace::must_wait()).cloned()
            })))
        })
    };
    view! { <For each=move || keys.get() key=String::clone children=child /> }.into_any()
}
