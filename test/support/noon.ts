const hoursPastNoon = new Date().getUTCHours() - 12;

/** A time zone in which it is about noon, so that no test sees "today" change under it. */
export const ZONE_AT_NOON = `Etc/GMT${hoursPastNoon < 0 ? '' : '+'}${hoursPastNoon}`;
