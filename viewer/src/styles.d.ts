/** A style sheet is imported only so that the bundle has it. */
declare module "*.css";
