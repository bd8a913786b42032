/** Ten or more letters and digits. It is no secret: loading `node:crypto` would slow the launch. */
export const randomName = () => Math.random().toString(36).slice(2).padEnd(10, '0');
