//! One table of routes, from which both the router and the OpenAPI document are made.

use axum::{
    Router,
    handler::Handler,
    http::Method,
    routing::{MethodFilter, on},
};

use super::{
    Shared,
    openapi::{Describe, Operation},
};

#[derive(Default)]
pub(super) struct Table {
    pub(super) router: Router<Shared>,
    pub(super) routes: Vec<Route>,
}

pub(super) struct Route {
    pub(super) method: Method,
    pub(super) path: String,
    pub(super) summary: &'static str,
    /// The handler's name in Rust.
    pub(super) handler: &'static str,
    pub(super) describe: fn(&mut Operation<'_>),
    /// Replies that the handler's type does not show: a status, and its media type if it has a body.
    pub(super) replies: Vec<(u16, Option<&'static str>)>,
}

impl Table {
    pub(super) fn add<H, T: 'static, Args>(
        mut self,
        method: Method,
        path: &str,
        summary: &'static str,
        handler: H,
    ) -> Self
    where
        H: Handler<T, Shared> + Signature<Args>,
    {
        let filter = MethodFilter::try_from(method.clone()).expect("routes use standard methods");
        self.router = self.router.route(path, on(filter, handler));
        let (path, handler) = (path.to_owned(), std::any::type_name::<H>());
        self.routes.push(Route { method, path, summary, handler, describe: H::describe, replies: Vec::new() });
        self
    }

    pub(super) fn get<T: 'static, Args>(
        self,
        path: &str,
        summary: &'static str,
        handler: impl Handler<T, Shared> + Signature<Args>,
    ) -> Self {
        self.add(Method::GET, path, summary, handler)
    }

    pub(super) fn post<T: 'static, Args>(
        self,
        path: &str,
        summary: &'static str,
        handler: impl Handler<T, Shared> + Signature<Args>,
    ) -> Self {
        self.add(Method::POST, path, summary, handler)
    }

    /// Documents a reply of the last route, whose handler returns a bare response.
    pub(super) fn replying(mut self, status: u16, media_type: Option<&'static str>) -> Self {
        self.routes.last_mut().into_iter().for_each(|route| route.replies.push((status, media_type)));
        self
    }
}

/// A handler whose arguments and result say what its route takes and returns.
pub(super) trait Signature<Args> {
    fn describe(operation: &mut Operation<'_>);
}

macro_rules! signatures {
    ($(($($arg:ident),+))*) => {$(
        impl<F, Fut, $($arg: Describe),+> Signature<($($arg,)+)> for F
        where
            F: Fn($($arg),+) -> Fut,
            Fut: Future<Output: Describe>,
        {
            fn describe(operation: &mut Operation<'_>) {
                $($arg::describe(operation);)+
                <Fut::Output as Describe>::describe(operation);
            }
        }
    )*};
}

signatures!((A)(A, B)(A, B, C)(A, B, C, D));
