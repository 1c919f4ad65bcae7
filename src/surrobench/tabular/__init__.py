"""Users' tables: the one reader, frames as designs and past runs, and export."""
