/** The codes and texts of the 409s that refuse a coupon or points. */
export const REWARD_CONFLICTS = {
  coupon_redeemed: 'This coupon has been redeemed already.',
  coupon_expired: 'This coupon has expired.',
  insufficient_points: 'The user has fewer points than that.',
};
