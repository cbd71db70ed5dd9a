//! The groups, exclusions and files beside every view. On a narrow screen it folds to the group in sight.

use leptos::prelude::*;

use super::reactive::{keyed, part};
use super::text::{sentence, text};
use crate::report::screen::{RailEntry, RailSection};
use crate::report::text::Text;
use crate::web::navigation;

const MEMBERS_OF_CURRENT: usize = 12;
const MEMBERS_OF_OTHERS: usize = 4;

pub fn rail(sections: Memo<Vec<RailSection>>) -> AnyView {
    let open = RwSignal::new(false);
    let current = part(sections, |sections| {
        let entry = sections.iter().flat_map(|section| &section.entries).find(|entry| entry.current);
        entry.map_or_else(|| "Groups and files".to_owned(), |entry| entry.title.to_string())
    });
    Effect::watch(move || current.get(), move |_, _, _| open.set(false), false);
    view! {
        <aside class="rail" class:open=open aria-label="Groups and files">
            <button class="rail-toggle caret" aria-expanded=move || open.get().to_string() on:click=move |_| open.update(|open| *open ^= true)>
                <bdi>{current}</bdi>
            </button>
            <div class="rail-sections">{keyed(sections, |section| section.title.clone(), section)}</div>
        </aside>
    }
    .into_any()
}

fn section(section: Memo<RailSection>) -> AnyView {
    view! {
        <section>
            <h2>{section.get_untracked().title}</h2>
            {keyed(part(section, |section| section.entries.clone()), |_| String::new(), entry)}
        </section>
    }
    .into_any()
}

fn entry(entry: Memo<RailEntry>) -> AnyView {
    let current = part(entry, |entry| entry.current);
    let heading = part(entry, |entry| (entry.title.clone(), entry.link.clone()));
    let title = move || match heading.get() {
        (title, Some(link)) => {
            let marked = move || current.get().then_some("true");
            view! { <a class="entry-link" href=navigation::href(link) aria-current=marked>{text(title)}</a> }.into_any()
        }
        (title, None) => text(title),
    };
    let notes = move || entry.get().notes.into_iter().map(|note| view! { <p>{sentence(note)}</p> }).collect_view();

    let all = RwSignal::new(false);
    let foldable = Memo::new(move |_| {
        let usual = if current.get() { MEMBERS_OF_CURRENT } else { MEMBERS_OF_OTHERS };
        Some(entry.read().members.len().saturating_sub(usual)).filter(|more| *more > 1).unwrap_or(0)
    });
    let members = move || {
        let members = entry.get().members;
        let shown = members.len() - if all.get() { 0 } else { foldable.get() };
        members.into_iter().take(shown).map(member).collect_view()
    };
    view! {
        <div class="entry" class:current=current>
            <div class="entry-title">{title}</div>
            {notes}
            {members}
            <Show when=move || foldable.get() != 0>
                <button class="quiet" on:click=move |_| all.update(|all| *all ^= true)>
                    {move || if all.get() { "Show fewer".to_owned() } else { format!("{} more", foldable.get()) }}
                </button>
            </Show>
        </div>
    }
    .into_any()
}

fn member((name, figure): (Text, String)) -> impl IntoView {
    view! { <div class="member"><span>{text(name)}</span><span>{figure}</span></div> }
}
