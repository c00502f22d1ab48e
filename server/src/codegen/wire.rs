use crate::protocol::{self as wire, Declarations, Result};

/// Every wire type, as one TypeScript file.
pub fn wire_types() -> Result<String> {
    let mut all = Declarations::new();
    macro_rules! add {
        ($($name:ty),* $(,)?) => { $(all.add::<$name>();)* };
    }
    add!(
        wire::Accepted,
        wire::AdminRunQuery,
        wire::AdminSession,
        wire::AdminThreadQuery,
        wire::AdminTree,
        wire::Answer,
        wire::AuditEvent,
        wire::Claim,
        wire::CommandCall,
        wire::CommandOutput,
        wire::ClientFrame,
        wire::Erased,
        wire::Delivery,
        wire::DeliveryQuery,
        wire::ErrorBody,
        wire::ExportLine,
        wire::PageQuery,
        wire::UsageQuery,
        wire::UsageReport,
        wire::ListQuery,
        wire::Page<wire::ThreadSummary>,
        wire::Regenerate,
        wire::Rename,
        wire::RunState,
        wire::SendInput,
        wire::ServerFrame,
        wire::StateQuery,
        wire::Stop,
        wire::Stopped,
        wire::SubagentResult,
        wire::TriggerInput,
    );
    Ok(format!(
        "// Generated from the Rust wire types by `npm run generate`. Do not edit.\n\n{}\n",
        all.finish()?.trim_end()
    ))
}
