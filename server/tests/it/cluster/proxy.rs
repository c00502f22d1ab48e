//! Stands between one node and Postgres, and fails as networks do.

use std::sync::Arc;

use tokio::{
    io::{self, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::watch,
};
use url::Url;

#[derive(Default)]
pub(super) struct Faults {
    /// Nothing passes either way, and no connection closes.
    pub(super) frozen: bool,
    pub(super) drops_notifications: bool,
    /// How many more commits lose their connection after Postgres has made them.
    pub(super) unanswered_commits: usize,
    /// How many notifications Postgres has sent.
    pub(super) notifications: usize,
}

#[derive(Clone, Default)]
pub(super) struct Proxy(Arc<watch::Sender<Faults>>);

impl Proxy {
    /// Also returns the URL that leads through it.
    pub(super) async fn to(server: &Url) -> (Self, Url) {
        let (proxy, listener) = (Self::default(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let address = format!("{}:{}", server.host_str().unwrap(), server.port().unwrap_or(5432));
        let mut url = server.clone();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        url.query_pairs_mut().append_pair("sslmode", "disable");
        let serving = proxy.clone();
        tokio::spawn(async move {
            while let Ok((node, _)) = listener.accept().await {
                tokio::spawn(serving.clone().carry(node, address.clone()));
            }
        });
        (proxy, url)
    }

    pub(super) fn set(&self, change: impl FnOnce(&mut Faults)) {
        self.0.send_modify(change);
    }

    pub(super) fn get<T>(&self, read: impl FnOnce(&Faults) -> T) -> T {
        read(&self.0.borrow())
    }

    async fn thawed(&self) {
        let _ = self.0.subscribe().wait_for(|faults| !faults.frozen).await;
    }

    async fn carry(self, mut node: TcpStream, server: String) -> io::Result<()> {
        let mut server = TcpStream::connect(server).await?;
        node.set_nodelay(true).and(server.set_nodelay(true))?;
        let ((mut from_node, mut to_node), (from_server, mut to_server)) = (node.split(), server.split());
        let upward = async {
            let mut bytes = Vec::new();
            while from_node.read_buf(&mut bytes).await? > 0 {
                self.thawed().await;
                to_server.write_all(&bytes).await?;
                bytes.clear();
            }
            Ok(())
        };
        let downward = async {
            let mut from_server = BufReader::new(from_server);
            loop {
                let (kind, length) = (from_server.read_u8().await?, from_server.read_u32().await?);
                let mut body = vec![0; length as usize - 4];
                from_server.read_exact(&mut body).await?;
                self.thawed().await;
                if kind == b'C' && body == b"COMMIT\0" && self.get(|faults| faults.unanswered_commits > 0) {
                    self.set(|faults| faults.unanswered_commits -= 1);
                    return Ok(());
                }
                if kind == b'A' {
                    self.set(|faults| faults.notifications += 1);
                }
                if kind != b'A' || !self.get(|faults| faults.drops_notifications) {
                    to_node.write_all(&[&[kind][..], &length.to_be_bytes(), &body].concat()).await?;
                }
            }
        };
        tokio::select! {
            ended = upward => ended,
            ended = downward => ended,
        }
    }
}
