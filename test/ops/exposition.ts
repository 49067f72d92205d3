/** An instance's metrics: its families' names, and sums over the series with some labels. */
export async function scrape({ api }) {
  const { status, body } = await api.admin.get('/metrics');
  expect(status).toBe(200);
  const text: string = body;
  const samples = [...text.matchAll(/^(\w+)(\{.*\})? (\S+)$/gm)];
  return {
    text,
    families: [...text.matchAll(/^# TYPE (\w+)/gm)].map(([, name]) => name),
    /** `undefined` if there is no such series. */
    sum: (name: string, labels: Record<string, string | number> = {}) => {
      const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
      const values = samples
        .filter(([, own, pairs = '']) => own === name && wanted.every((one) => pairs.includes(one)))
        .map(([, , , value]) => Number(value));
      return values.length > 0 ? values.reduce((a, b) => a + b) : undefined;
    },
  };
}
