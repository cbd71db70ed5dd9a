//! A worker, as the page sees it.

use wasm_bindgen::prelude::*;
use web_sys::{ErrorEvent, Event, MessageEvent, Worker};

use crate::web::assets::WorkerCode;
use crate::web::message::{self, Reply, Request};

pub enum News {
    Reply(Reply, Vec<JsValue>),
    /// It panicked, ran out of memory or never started.
    Died(String),
}

/// Dropping it ends the worker, and nothing more is heard from it.
pub struct Remote {
    worker: Worker,
    _listeners: [Closure<dyn Fn(Event)>; 2],
}

impl Remote {
    pub fn start(code: &WorkerCode, hear: impl Fn(News) + Copy + 'static) -> Result<Self, JsValue> {
        let worker = Worker::new(&code.script)?;
        worker.post_message(&code.module)?;
        let on_message = Closure::new(move |event: Event| {
            let (reply, attached) = message::unpack(event.unchecked_ref::<MessageEvent>());
            hear(News::Reply(reply, attached));
        });
        let on_error = Closure::new(move |event: Event| {
            hear(News::Died(event.dyn_ref().map_or_else(|| "it could not start".to_owned(), ErrorEvent::message)));
        });
        worker.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
        worker.set_onerror(Some(on_error.as_ref().unchecked_ref()));
        Ok(Self { worker, _listeners: [on_message, on_error] })
    }

    pub fn send(&self, request: &Request, attached: impl IntoIterator<Item = JsValue>) {
        let parcel = message::pack(request, attached);
        self.worker.post_message_with_transfer(&parcel.content, &parcel.transfer).unwrap_throw();
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        self.worker.set_onerror(None);
        self.worker.terminate();
    }
}
