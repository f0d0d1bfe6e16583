echo hook >> hooked
