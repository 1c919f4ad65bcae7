"""Study file -> tasks -> workers -> stored runs -> Results."""
