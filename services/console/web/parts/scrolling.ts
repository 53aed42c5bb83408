/** The properties of a box that scrolls. Unless it can take the focus, a keyboard cannot scroll it. */
export const scrolling = (className = "") => ({ className: `scrolls ${className}`, tabIndex: 0 });
