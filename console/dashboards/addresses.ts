export function dashboardPage(name: string): string {
  return `/dashboards/${encodeURIComponent(name)}`;
}

export function dashboardRoute(name: string): string {
  return `/api${dashboardPage(name)}`;
}
