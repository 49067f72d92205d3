/** Prices among which a discount does not share out evenly. */
export const VARIANTS = [
  { name: 'Small', priceCents: 333 },
  { name: 'Medium', priceCents: 1_999 },
  { name: 'Large', priceCents: 4_901 },
];

/** A stock or the capacity may run out before the fault, during it or never. */
export function drawTerms(random, shoppers) {
  const units = (least, most) =>
    random.between(Math.ceil(shoppers * least), Math.ceil(shoppers * most));
  const rules = { perUserLimit: 3, holdSeconds: random.pick([2, 900]) };
  return {
    parent: {
      name: 'Oilskin jacket',
      ...rules,
      capacity: units(0.25, 1),
      requiresReservation: random.chance(0.5),
    },
    variants: VARIANTS.map((variant) => ({ ...variant, stock: units(0.1, 0.5) })),
    extra: { name: 'Tin of wax', priceCents: 757, ...rules, stock: units(0.2, 0.8) },
  };
}
