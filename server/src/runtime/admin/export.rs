//! Streams a whole tree. Transcripts and events are read a page at a time, so no export holds the database.

use futures_util::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};

use super::AdminThreads;
use crate::{
    protocol::{AdminTree, DeliveryQuery, ExportLine, Page, PageQuery, Result, ThreadId, ThreadSummary},
    store::Store,
    tree::TreeKey,
};

type Lines = BoxStream<'static, Result<ExportLine>>;

impl AdminThreads<'_> {
    /// Every thread, message, run and decision of the tree that holds a thread. A deleted tree has only its events.
    pub async fn export(self, id: impl Into<ThreadId>) -> Result<BoxStream<'static, Result<ExportLine>>> {
        let (store, key) = (self.0.store.clone(), self.0.key(&self.recorded_root(id.into()).await?));
        let AdminTree { threads, runs, actions, .. } = store.whole_tree(&key).await?;
        let runs = runs.into_iter().map(|run| ExportLine::Run { run });
        let actions = actions.into_iter().map(|action| ExportLine::Action { action });
        let events = deliveries(store.clone(), key.clone()).chain(events(store.clone(), key.clone()));
        let end = ExportLine::End { scope: key.scope.clone(), root_id: key.root.clone() };
        let transcripts = stream::iter(threads).flat_map(move |thread| transcript(store.clone(), key.clone(), thread));
        Ok(transcripts.chain(lines(runs.chain(actions).collect())).chain(events).chain(lines(vec![end])).boxed())
    }
}

fn lines(lines: Vec<ExportLine>) -> Lines {
    stream::iter(lines).map(Ok).boxed()
}

fn transcript(store: Store, key: TreeKey, thread: ThreadSummary) -> Lines {
    let (id, thread_id) = (thread.thread_id.clone(), thread.thread_id.clone());
    let messages = Page::all(move |page: PageQuery| {
        let (store, key, id) = (store.clone(), key.clone(), id.clone());
        async move { store.all_messages(&key, &id, &page).await }
    });
    let messages = messages.map_ok(move |message| ExportLine::Message { thread_id: thread_id.clone(), message });
    lines(vec![ExportLine::Thread { thread }]).chain(messages).boxed()
}

fn deliveries(store: Store, TreeKey { scope, root }: TreeKey) -> Lines {
    let query = DeliveryQuery { scope: Some(scope), root_thread_id: Some(root), ..DeliveryQuery::default() };
    let deliveries = Page::all(move |PageQuery { cursor, .. }| {
        let (store, query) = (store.clone(), DeliveryQuery { cursor, ..query.clone() });
        async move { store.list_deliveries(&query).await }
    });
    deliveries.map_ok(|delivery| ExportLine::Delivery { delivery }).boxed()
}

fn events(store: Store, key: TreeKey) -> Lines {
    let events = Page::all(move |page: PageQuery| {
        let (store, key) = (store.clone(), key.clone());
        async move { store.events(&key.scope, &key.root, &page).await }
    });
    events.map_ok(|event| ExportLine::Event { event }).boxed()
}

impl<T: Send> Page<T> {
    /// Every item of a list, whose pages are read as they are needed.
    pub fn all<'a, Fut>(read: impl Fn(PageQuery) -> Fut + Send + 'a) -> BoxStream<'a, Result<T>>
    where
        T: 'a,
        Fut: Future<Output = Result<Self>> + Send + 'a,
    {
        let pages = stream::try_unfold(Some(None), move |cursor: Option<Option<String>>| {
            let page = cursor.map(|cursor| read(PageQuery { cursor, limit: Some(200) }));
            async move {
                let Some(page) = page else { return Result::<_>::Ok(None) };
                let Page { items, next_cursor } = page.await?;
                Ok(Some((stream::iter(items).map(Ok), next_cursor.map(Some))))
            }
        });
        pages.try_flatten().boxed()
    }
}
