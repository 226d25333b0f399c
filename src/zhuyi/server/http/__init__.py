"""HTTP as any protocol needs it: receiving bodies, guarding against other sites, replying, describing."""
