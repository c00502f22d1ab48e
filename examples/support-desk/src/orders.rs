//! The shop's orders, and the tools that find and refund them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use subthread::{Error, Result, ToolContext};
use ts_rs::TS;

#[derive(Serialize, Deserialize, TS)]
pub(crate) struct Order {
    pub(crate) id: String,
    pub(crate) item: String,
    pub(crate) total: f64,
    pub(crate) status: String,
}

#[derive(Deserialize, JsonSchema, TS)]
pub(crate) struct Find {
    /// The order's number, such as 1041.
    order: String,
}

#[derive(Deserialize, JsonSchema, TS)]
pub(crate) struct Refund {
    /// The order's number.
    order: String,
    /// In dollars.
    amount: f64,
}

#[derive(Serialize, Deserialize, TS)]
pub(crate) struct Receipt {
    pub(crate) order: String,
    pub(crate) amount: f64,
    reference: String,
}

pub(crate) async fn find(Find { order }: Find) -> Result<Order> {
    let orders: Vec<Order> = serde_json::from_str(include_str!("../orders.json"))?;
    let id = order.trim().trim_start_matches('#');
    orders.into_iter().find(|it| it.id == id).ok_or_else(|| Error::public(format!("There is no order {id}.")))
}

/// No money moves here. A real shop would call its payment provider, with the call's id as the idempotency key.
pub(crate) async fn refund(Refund { order, amount }: Refund, ctx: ToolContext) -> Result<Receipt> {
    let Order { id, total, .. } = find(Find { order }).await?;
    if amount <= 0.0 || amount > total {
        return Err(Error::public(format!("A refund of order {id} must be above $0 and at most ${total:.2}.")));
    }
    Ok(Receipt { order: id, amount, reference: ctx.tool_call_id().to_owned() })
}
