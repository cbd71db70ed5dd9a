//! Menus, switches, fields, buttons and chips. Each one only changes the address.

use leptos::html;
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use super::reactive::{keyed, lasting, part};
use super::text::{dot, name};
use crate::report::address::Link;
use crate::report::screen::{Choice, Control, Field, FieldKind};
use crate::web::navigation::{self, History};

pub fn controls(controls: Memo<Vec<Control>>) -> AnyView {
    view! { <div class="controls">{keyed(controls, kind, control)}</div> }.into_any()
}

fn kind(control: &Control) -> String {
    match control {
        Control::Menu { label, .. } => format!("menu {label}"),
        Control::Field(field) => format!("field {} {:?}", field.key, field.kind),
        Control::Switch { label, .. } => format!("switch {label}"),
        Control::Button { label, .. } => format!("button {label}"),
        Control::Chip { .. } => "chip".to_owned(),
    }
}

fn control(control: Memo<Control>) -> AnyView {
    match control.get_untracked() {
        Control::Menu { label, choices } => {
            let pick =
                |now: &Control| if let Control::Menu { choices, .. } = now { Some(choices.clone()) } else { None };
            menu(label, lasting(control, choices, pick))
        }
        Control::Field(first) => {
            field(lasting(
                control,
                first,
                |now| if let Control::Field(field) = now { Some(field.clone()) } else { None },
            ))
        }
        _ => (move || links(control.get())).into_any(),
    }
}

/// The controls that are only links.
fn links(control: Control) -> AnyView {
    match control {
        Control::Switch { label, choices } => {
            let side = |choice: Choice| {
                view! {
                    <a href=navigation::href(choice.link) aria-current=choice.current.then_some("true")>
                        {choice.ink.map(dot)}<bdi>{choice.label}</bdi>
                    </a>
                }
            };
            view! {
                <div class="control" role="group" aria-label=label.clone()>
                    <span class="label">{label.clone()}</span>
                    <span class="switch">{choices.into_iter().map(side).collect_view()}</span>
                </div>
            }
            .into_any()
        }
        Control::Button { face, label, link } => {
            let label = Some(label).filter(|label| !label.is_empty() && *label != face);
            view! { <a class="button" href=navigation::href(link) title=label.clone() aria-label=label>{face}</a> }
                .into_any()
        }
        Control::Chip { label, remove } => view! {
            <span class="chip">
                <bdi>{label.clone()}</bdi>
                <a class="cross" href=navigation::href(remove) aria-label=format!("Remove {label}")></a>
            </span>
        }
        .into_any(),
        Control::Menu { .. } | Control::Field(_) => ().into_any(),
    }
}

/// The browser's own list lies unseen over a styled face: it copes with any length, typing and touch.
fn menu(label: String, choices: Memo<Vec<Choice>>) -> AnyView {
    let select = NodeRef::<html::Select>::new();
    let current = part(choices, |choices| choices.iter().find(|choice| choice.current).cloned());
    let title = StoredValue::new(label);
    let face = move || match current.get() {
        Some(choice) => (choice.ink.map(dot), name(choice.label)).into_any(),
        None => title.get_value().into_any(),
    };
    // The first option stands for no choice.
    let options = move || {
        let chosen = current.read().is_some();
        let option = |choice: Choice| view! { <option prop:selected=choice.current>{choice.label}</option> };
        view! {
            <option disabled hidden=chosen prop:selected=!chosen>{title.get_value()}</option>
            {choices.get().into_iter().map(option).collect_view()}
        }
    };
    let choose = move |_| {
        let Some(select) = select.get_untracked() else { return };
        let index = usize::try_from(select.selected_index() - 1).ok();
        if let Some(choice) = index.and_then(|index| choices.read_untracked().get(index).cloned()) {
            navigation::follow(&choice.link, History::Push);
        }
        if current.read_untracked().is_none() {
            select.set_selected_index(0);
        }
    };
    let spoken = Some(title.get_value()).filter(|label| !label.is_empty()).unwrap_or_else(|| "Choose".to_owned());
    view! {
        <div class="control">
            <span class="label" aria-hidden="true">{move || current.read().is_some().then(|| title.get_value())}</span>
            <span class="select">
                <span class="button" class:caret=move || current.read().is_some() aria-hidden="true">{face}</span>
                <select node_ref=select aria-label=spoken on:change=choose>{options}</select>
            </span>
        </div>
    }
    .into_any()
}

fn field(field: Memo<Field>) -> AnyView {
    let input = NodeRef::<html::Input>::new();
    let Field { key, kind, .. } = field.get_untracked();
    let key = StoredValue::new(key);
    let value = part(field, |field| field.value.clone());
    Effect::new(move || {
        let (value, Some(input)) = (value.get(), input.get()) else { return };
        // The reader may have typed on since this screen was asked for.
        let in_address = untrack(navigation::address).get(&key.read_value()).map(str::to_owned);
        let typing = kind == FieldKind::Search && in_address.unwrap_or_default() == input.value();
        if !(typing && input.matches(":focus").unwrap_or(false)) {
            input.set_value(&value);
        }
    });
    let apply = move |input: HtmlInputElement, history| {
        if input.report_validity() {
            let link = match for_address(&input.value(), kind) {
                text if text.is_empty() => Link::without(key.get_value()),
                text => Link::to(key.get_value(), text),
            };
            navigation::follow(&link, history);
        }
    };
    let input_type = match kind {
        FieldKind::Words => "text",
        FieldKind::Search => "search",
        FieldKind::Number { .. } => "number",
    };
    let name =
        move || Some(field.get()).map(|field| if field.label.is_empty() { field.placeholder } else { field.label });
    view! {
        <label class="control">
            <span class="label">{move || field.get().label}</span>
            <span class="field">
                <input
                    node_ref=input
                    type=input_type
                    step=(input_type == "number").then_some("any")
                    dir="auto"
                    autocomplete="off"
                    spellcheck="false"
                    aria-label=name
                    placeholder=move || field.get().placeholder
                    on:input=move |event| if kind == FieldKind::Search { apply(event_target(&event), History::Replace) }
                    on:change=move |event| apply(event_target(&event), History::Push)
                />
                <span class="label">{move || field.get().unit}</span>
            </span>
        </label>
    }
    .into_any()
}

fn for_address(text: &str, kind: FieldKind) -> String {
    match (kind, text.parse::<f64>()) {
        (FieldKind::Number { scale }, Ok(number)) => significant(number / scale, 12),
        _ => text.to_owned(),
    }
}

/// Rounds off the noise of binary fractions: 0.7 over 100 is 0.007, not 0.006999999999999999.
pub fn significant(number: f64, digits: usize) -> String {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number).to_string()
}
