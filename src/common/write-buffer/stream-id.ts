/** Whether stream id `a` comes before `b`. */
export function precedes(a: string, b: string): boolean {
  const [aTime, bTime] = [parseInt(a), parseInt(b)];
  return aTime === bTime ? a.length < b.length || (a.length === b.length && a < b) : aTime < bTime;
}

/** The same comparison as a Lua function, for scripts to include. */
export const PRECEDES = `
  local function precedes(a, b)
    local aTime, aSequence = a:match('(%d+)-(%d+)')
    local bTime, bSequence = b:match('(%d+)-(%d+)')
    if aTime == bTime then return tonumber(aSequence) < tonumber(bSequence) end
    return tonumber(aTime) < tonumber(bTime)
  end`;
