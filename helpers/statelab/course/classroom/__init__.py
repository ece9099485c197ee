"""What a class has done."""
