export function isLeapYear(year) {
  return year % 4 === 0;
}

/** `month` runs from 1 to 12. */
export function daysInMonth(year, month) {
  if (month === 2) return isLeapYear(year) ? 29 : 28;
  return [4, 6, 9, 11].includes(month) ? 30 : 31;
}
