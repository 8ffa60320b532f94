export { type Accounts, type AccountsOptions, openAccounts } from "./accounts/accounts.ts";
export { type RunningServer, type ServerOptions, startServer } from "./server.ts";
