import { type HttpRequest, request, requestLines } from "../client/http.js";
import { type ConnectionOptions, requireUrl } from "../client/options.js";
import { SubthreadError } from "../errors.js";
import type {
  Action,
  ActionId,
  AdminMessage,
  AdminRun,
  AdminRunQuery,
  AdminSession,
  AdminThreadQuery,
  AdminTree,
  Answer,
  AuditEvent,
  Delivery,
  DeliveryQuery,
  Erased,
  ExportLine,
  ListQuery,
  Page,
  PageQuery,
  Scope,
  Stopped,
  ThreadId,
  ThreadSummary,
  UsageQuery,
  UsageReport,
} from "../wire.gen.js";

export type * from "../wire.gen.js";

/** How to reach a server, and which scope to read. */
export type AdminOptions = Omit<ConnectionOptions, "WebSocket"> & {
  /** The default is the token's own. Any other must be one that the app granted. */
  scope?: Scope;
};

/** A scope's threads and trees. */
export type AdminThreads = {
  /** The newest come first. */
  list(query?: ListQuery & AdminThreadQuery): Promise<Page<ThreadSummary>>;
  get(id: ThreadId): Promise<ThreadSummary>;
  /** The whole tree that holds a thread. */
  tree(id: ThreadId): Promise<AdminTree>;
  /** A transcript, oldest first, with its hidden triggers and replaced answers. */
  messages(id: ThreadId, page?: PageQuery): Promise<Page<AdminMessage>>;
  /** The audit record of the tree that holds a thread. A deleted tree's is found by its root's id. */
  events(id: ThreadId, page?: PageQuery): Promise<Page<AuditEvent>>;
  /** Streams every transcript, run and decision of a tree. It throws if the export is cut short. */
  export(id: ThreadId): AsyncGenerator<ExportLine>;
  /** Cancels all the work of a thread and its descendants. */
  stop(id: ThreadId): Promise<Stopped>;
  /** Stops a root thread and deletes it with all its descendants. The audit record stays. */
  delete(id: ThreadId): Promise<void>;
};

/** The admin API of one scope. */
export type Admin = {
  /** Who the token's holder is, and what they may reach. */
  session(): Promise<AdminSession>;
  /** The scopes that they may read. */
  scopes(page?: PageQuery): Promise<Page<Scope>>;
  readonly threads: AdminThreads;
  /** The newest come first. */
  runs(query?: AdminRunQuery): Promise<Page<AdminRun>>;
  /** Sums tokens and cost. Deleted trees still count. */
  usage(query?: UsageQuery): Promise<UsageReport>;
  /** The calls that wait for a person or a browser, the longest waiting first. */
  actions(page?: PageQuery): Promise<Page<Action>>;
  answer(actionId: ActionId, answer: Answer): Promise<void>;
  /** The newest come first. */
  deliveries(query?: Omit<DeliveryQuery, "scope">): Promise<Page<Delivery>>;
  /** Gives a parked delivery a new round of attempts, under the same id. */
  retryDelivery(deliveryId: string): Promise<Delivery>;
  /** Deletes everything in a scope for good, its audit record too. The scope must be named. */
  erase(scope: Scope): Promise<Erased>;
};

/** Makes an admin client. The app must have opened the admin API to the token's holder. */
export function createAdmin(options: AdminOptions): Admin {
  requireUrl(options, "createAdmin");
  const route = (method: HttpRequest["method"], path: string[], query?: HttpRequest["query"]): HttpRequest => ({
    method,
    path: ["admin", ...path],
    query: { ...query, scope: options.scope },
  });
  const get = async <T>(path: string[], query?: HttpRequest["query"]): Promise<T> =>
    request(options, route("GET", path, query));
  return {
    session: () => get([]),
    scopes: (page) => get(["scopes"], page),
    threads: {
      list: (query) => get(["threads"], query),
      get: (id) => get(["threads", id]),
      tree: (id) => get(["threads", id, "tree"]),
      messages: (id, page) => get(["threads", id, "messages"], page),
      events: (id, page) => get(["threads", id, "events"], page),
      async *export(id) {
        for await (const line of requestLines<ExportLine>(options, route("GET", ["threads", id, "export"]))) {
          yield line;
          if (line.type === "end") return;
        }
        throw new SubthreadError("connection_failed", "The export was cut short.");
      },
      stop: (id) => request(options, route("POST", ["threads", id, "stop"])),
      delete: (id) => request(options, route("DELETE", ["threads", id])),
    },
    runs: (query) => get(["runs"], query),
    usage: (query) => get(["usage"], query),
    actions: (page) => get(["actions"], page),
    answer: async (id, body) => void (await request(options, { ...route("POST", ["actions", id]), body })),
    deliveries: (query) => get(["deliveries"], query),
    retryDelivery: (id) => request(options, route("POST", ["deliveries", id, "retry"])),
    erase: (scope) => request(options, route("DELETE", ["scopes", scope])),
  };
}

/** Every item of a list, whose pages are read as they are needed: `all((page) => admin.runs({ ...page, agent }))`. */
export async function* all<T>(read: (page: PageQuery) => Promise<Page<T>>): AsyncGenerator<T> {
  let cursor: string | undefined;
  do {
    const page = await read({ cursor });
    yield* page.items;
    cursor = page.nextCursor;
  } while (cursor !== undefined);
}
