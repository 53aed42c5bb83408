// Gives each of the two test workers a range of ports of its own.
const first = 20_000 + 4000 * Number(process.env.VITEST_POOL_ID);
process.env.CASEBOOK_PORT_RANGE = `${first}-${first + 3999}`;
